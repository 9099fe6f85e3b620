"""ESPnet2"""
