CREATE EXTENSION test_tqueue;

SELECT * FROM test_shm_mq_sender();
