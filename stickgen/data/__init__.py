"""Sources, captions, synthetic clips and shards: the ingest stage."""
