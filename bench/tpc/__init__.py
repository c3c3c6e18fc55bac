"""The data, queries and answers of TPC-H and TPC-DS, all generated or fetched at run time."""
