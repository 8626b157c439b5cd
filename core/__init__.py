"""What every folder needs: errors, the home's paths, settings, messages, durable writes."""
