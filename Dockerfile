FROM python:3.15-slim AS build
RUN python -m venv /opt/pointsman
COPY . /source
RUN /opt/pointsman/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.15-slim
RUN useradd --uid 10001 pointsman && install --directory --owner pointsman --mode 700 /data
COPY --from=build /opt/pointsman /opt/pointsman
ENV PATH=/opt/pointsman/bin:$PATH POINTSMAN_HOME=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["pointsman"]
CMD ["serve", "--host", "0.0.0.0"]
