"""One module a page, with `layout(workspace, query)` and, for its own callbacks, `register`."""
