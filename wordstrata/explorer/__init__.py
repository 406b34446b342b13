"""The explorer: a read-only web interface to a workspace, served on the loopback interface."""
