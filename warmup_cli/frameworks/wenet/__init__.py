"""WeNet"""
