"""Install and run an OpenSearch for those who have no cluster."""
