def optax_calls(d):
    return {}
