slicerMacroBuildScriptedModule(
  NAME FetalBiometry
  SCRIPTS FetalBiometry.py
  RESOURCES
    Resources/Icons/FetalBiometry.png
    Resources/Icons/SimulatedHead.png
    Resources/UI/FetalBiometry.ui
  WITH_GENERIC_TESTS
  )
