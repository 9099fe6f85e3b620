"""Accelerate"""
