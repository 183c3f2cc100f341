"""The `initlab` plugin comes from the installed package. The harness's own tests also need pytester."""

pytest_plugins = ["pytester"]
