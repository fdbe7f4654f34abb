# Put a filled-in .env beside this file, name your image below, and run: kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - volume.yaml
  - disruption.yaml
images:
  - name: ohmo
    newName: registry.example.com/ohmo
    newTag: 0.2.0
# The secret's name follows its content, so a change to .env rolls the pods.
secretGenerator:
  - name: ohmo
    envs: [.env]
