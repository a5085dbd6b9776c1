services:
  greenroom:
    build: .
    env_file: .env
    volumes:
      - data:/data
    restart: unless-stopped
    cap_drop: [ALL]
    logging:
      driver: local

volumes:
  data:
