"""Plan files as text: reading them, finding their structure and patching them."""
