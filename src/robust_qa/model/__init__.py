"""Training and prediction. Needs only torch and transformers."""
