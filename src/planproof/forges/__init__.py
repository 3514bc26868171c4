"""GitHub and GitLab, each reached through its own command line and the login that that has."""
