"""kohya's sd-scripts"""
