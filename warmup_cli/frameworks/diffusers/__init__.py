"""diffusers"""
