"""The results of `Workspace` methods. Their field names are the keys of `--json` output."""
