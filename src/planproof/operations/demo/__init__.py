"""A small repository, a plan and a scripted agent, to see a real run with no key and no network."""
