"""Installs and runs an OpenSearch for those who have no cluster."""
