"""Makes mutants in any language that has a `mutator.Mutator`, and runs tests against them."""
