"""The commands: each public function here is one. Only the module that is needed gets loaded."""
