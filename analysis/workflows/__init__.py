"""One question a file, answered by a pure function of a study and a spec."""
