"""Hosted mode as MCP tools."""
