"""One module a page. Each has `layout(workspace, query)` and `register(app, workspace)`."""
