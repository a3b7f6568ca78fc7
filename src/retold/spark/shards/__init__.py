"""Jobs as steps over shards: Polars frames on the executors, which Spark carries between them."""
