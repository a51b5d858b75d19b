"""The card table in the browser. It has no public names or routes: start it with `taran play`."""
