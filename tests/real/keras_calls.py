def keras_calls(d):
    return {}
