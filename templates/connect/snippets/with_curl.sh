curl -sS "YOUR_ROLLBOOK_URL/api/v1/memories" \
  -H "Authorization: Bearer YOUR_API_KEY" -H "Content-Type: application/json" \
  -d '{"content": "The launch moved to 3 March."}'

curl -sS "YOUR_ROLLBOOK_URL/api/v1/memories/recall" \
  -H "Authorization: Bearer YOUR_API_KEY" -H "Content-Type: application/json" \
  -d '{"query": "When is the launch?"}'
