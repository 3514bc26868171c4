"""One module a gate: evidence and the diff in, a result out."""
