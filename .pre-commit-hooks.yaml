- id: warmup-cli
  name: warmup-cli check
  description: Find mistakes in the length, warmup and LR schedule of training runs.
  entry: warmup-cli check --skip-unknown
  language: python
  files: \.(ya?ml|h?json|toml|sh|bash|slurm|sbatch|slrm|py|ipynb)$
  require_serial: true
