def diffusers_calls(d):
    return {}
