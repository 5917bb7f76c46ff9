# Debian's shell, core utilities and C libraries.
FROM scratch
COPY --from=files / /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8
RUN echo 'root:x:0:0::/root:/bin/bash' >/etc/passwd \
    && echo 'root:x:0:' >/etc/group \
    && echo 'hosts: files dns' >/etc/nsswitch.conf \
    && ln -s mawk /usr/bin/awk \
    && ln -s /run /var/run \
    && mkdir -p /usr/local/bin \
    && chmod 1777 /tmp
