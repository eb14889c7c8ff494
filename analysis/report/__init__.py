"""Results written out as HTML, tables and meshes."""
