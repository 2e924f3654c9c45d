"""Personalised, explained scholarly search and recommendations on Elasticsearch and OpenSearch."""
