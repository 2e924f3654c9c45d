FROM python:3.13-slim

RUN --mount=target=/source,rw pip install --no-cache-dir "/source[server,meaning,harvest]" \
    && useradd --create-home --uid 10001 esrec

USER esrec
WORKDIR /home/esrec
# A volume takes its owner from this folder.
RUN mkdir .cache
EXPOSE 8080
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health', timeout=5)"]

ENTRYPOINT ["esrec"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8080"]
