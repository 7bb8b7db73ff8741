"""Learn fields: questions that are asked of many documents."""
