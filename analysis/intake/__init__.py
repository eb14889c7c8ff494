"""From files to a study: reading, naming, joining and checking."""
