# Settings for this project. All are optional: remove the # before one to use it.
# A flag beats a SCI_ETL_* variable, which beats a prompt's front matter, which beats this file.

# PROVIDER/NAME, `embedded`, or a .gguf file. Without it, the project's last model answers.
# Keys come from the environment or a .env file, never from here.
# model: openai/gpt-6-luna

# Any other OpenAI-compatible server. `model` is then sent as typed, and the key is SCI_ETL_API_KEY.
# base_url: http://localhost:8000/v1

# Sampling settings, and any other fields for each request. A change asks every question again.
# temperature: 0
# options: {max_tokens: 4000, reasoning_effort: low}

# The most requests in flight. Rate limits are found and obeyed without it.
# concurrency: 32

# Seconds to wait for one reply, and how often to try again after a passing failure.
# timeout: 300
# retries: 6

# Hard caps for one run: US dollars, and requests.
# max_cost: 5
# max_requests: 1000

# US dollars for a million tokens, for a model whose price sci-etl does not know or has wrong.
# prices:
#   my-model: {input: 0.10, output: 0.50}

# The most characters of a paper in one request.
# chunk_chars: 48000

# Where the prompts are read from, and where the results go.
# prompts: prompts
# out: results

# cache:
#   enabled: true
#   ttl: 86400                 # seconds; without it, answers never expire
#   location: .sci-etl/cache   # a folder, or redis://...

# Each variant has answers of its own, such as for a replication.
# variant: second-run

# A Python file that may define `prepare(paper)`, `after(outcome)` and tools.
# hooks: hooks.py

# MCP servers, each with a `command` or a `url`.
# mcp_servers:
#   chemistry: {command: [python, server.py]}

# What each stage offers the model: tools from the hooks file, and MCP servers, by name.
# tools:
#   extraction: [molar_mass, chemistry]
