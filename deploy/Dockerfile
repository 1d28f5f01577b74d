# Untested: this file has not been built. docs/deployment.md has the steps.
FROM python:3.11-slim

COPY . /opt/gslim-study
RUN pip install --no-cache-dir --constraint /opt/gslim-study/constraints.txt "/opt/gslim-study[postgresql]" \
    && useradd --uid 1000 --create-home gslim \
    && install --directory --owner gslim --mode 700 /data

USER gslim
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz', timeout=10)"]
ENTRYPOINT ["gslim"]
CMD ["serve", "/data/study", "--host", "0.0.0.0", "--config", "/opt/gslim-study/deploy/gunicorn.conf.py"]
