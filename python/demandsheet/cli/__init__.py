"""The command line: flags in, messages out. Nothing heavy is imported until a command runs."""
