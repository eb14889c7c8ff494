"""What lives on disk: stored studies, uploads, the cache and jobs."""
