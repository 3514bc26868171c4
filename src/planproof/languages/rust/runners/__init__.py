"""Rust's test runner."""
