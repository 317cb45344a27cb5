module example {
  requires dev.ucxjava;
}
