"""Language models: embedded llama.cpp, or an OpenAI-style server."""
