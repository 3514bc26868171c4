"""The four published workflows: each reads its own files, and writes its own records back."""
