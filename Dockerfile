# One image for the API, the Ray head and the workers: Ray needs the same Python and Ray on all.
FROM python:3.11-slim-bookworm

ENV PYTHONUNBUFFERED=1 \
    OPTSWEEP_HOME=/home/optsweep/data \
    OPTSWEEP_CACHE=/home/optsweep/cache

RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt /source

RUN useradd --create-home --uid 10001 optsweep
USER optsweep
WORKDIR /home/optsweep
# Made here so that a volume mounted on either belongs to this user.
RUN mkdir data cache

EXPOSE 8000
ENTRYPOINT ["optsweep"]
CMD ["serve", "--host", "0.0.0.0"]
