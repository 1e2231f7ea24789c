"""An agent's own work, put to other models and compared with what was recorded."""
