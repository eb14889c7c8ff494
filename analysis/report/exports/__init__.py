"""Files for papers, talks and other programs. Each is made whole before anything is written."""
