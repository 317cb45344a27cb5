# Makes the kernel and the initial file system of scripts/rdma-rig's guest, which sources this.

guest_modules=(virtio_pci 9pnet_virtio 9p veth crc32_generic rdma_rxe rdma_ucm)

# make_image FOLDER. It runs as a condition, where bash ignores `set -e`; hence the explicit returns.
make_image() {
  local image=$1 packages=$1/packages tree=$1/tree kernel package
  kernel=$(apt-cache depends linux-image-amd64 | sed -n 's/^ *Depends: linux-image-//p')
  [[ -n $kernel ]] && mkdir -p "$packages" "$tree/modules" || return 1
  echo "ucx-java: fetching linux-image-$kernel with apt-get" >&2
  # Unpacked, never installed. apt checks them against the archive's signed checksums.
  (cd "$packages" && apt-get download -qq "linux-image-$kernel" busybox-static >&2) || return 1
  for package in "$packages"/*.deb; do
    dpkg-deb --extract "$package" "$packages" || return 1
  done
  [[ -d $packages/lib ]] || ln -s usr/lib "$packages/lib"

  cp "$packages/boot/vmlinuz-$kernel" "$image/kernel" &&
    cp "$(find "$packages" -type f -path '*/bin/busybox')" "$here/rdma-guest/init" "$tree" &&
    copy_modules "$packages" "$kernel" "$tree/modules" &&
    (cd "$tree" && find . | cpio --quiet --create --format newc --owner 0:0) > "$image/initrd" &&
    rm -r "$packages" "$tree"
}

# copy_modules ROOT KERNEL FOLDER: numbers the copies in an order in which they can be loaded.
copy_modules() {
  local plan action file count=100
  depmod --basedir "$1" "$2" &&
    plan=$(modprobe --config /dev/null --dirname "$1" --set-version "$2" --show-depends --all "${guest_modules[@]}") ||
    return 1
  while read -r action file _; do
    if [[ $action == insmod ]] && ! compgen -G "$3/???-${file##*/}" > /dev/null; then
      cp "$file" "$3/$((count++))-${file##*/}" || return 1
    fi
  done <<< "$plan"
}
